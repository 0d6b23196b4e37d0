import sys

from satisfice.cli import main

sys.exit(main())
