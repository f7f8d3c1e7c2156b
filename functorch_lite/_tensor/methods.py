"""The base class that receives a method for each op. `methods.pyi` lists them for editors."""


class Methods:
    __slots__ = ("_source",)  # seldom set: see `writes.lost`
