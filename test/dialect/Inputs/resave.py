"""resave.py SOURCE ENCODING TARGET: saves a text again, with Windows line ends."""

import sys
from pathlib import Path

source, encoding, target = sys.argv[1:]
Path(target).write_text(Path(source).read_text(), encoding=encoding, newline="\r\n")
