"""Write the files that later versions must still open, with what they computed at the time.

Run it from this checkout, on the package of a release:

    git worktree add ../release COMMIT
    PYTHONPATH=../release:. python -P -m tools.freeze tests/fixtures/release-COMMIT
"""
