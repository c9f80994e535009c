"""The `jsgate` command, which reads arguments and prints results. The work itself is done in other folders.

`main.py` finds each command in `deciding/`, `crawling/` or `learning/`. `options/` has the flags that commands
share, and `terminal.py` prints safely. A command imports its heavy libraries inside its function, so that the other
commands start quickly and work without those extras.
"""
