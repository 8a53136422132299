import sys

from combatlab.cli import main

sys.exit(main())
