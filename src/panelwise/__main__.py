import sys

from panelwise.cli import main

sys.exit(main())
