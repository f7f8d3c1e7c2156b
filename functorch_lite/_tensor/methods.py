"""The base class that receives a method for each op. `methods.pyi` lists them for editors."""


class Methods:
    __slots__ = ("_hidden", "_source")  # seldom set: see `writes.state` and `writes.lost`
