import sys

from sdpstudy.cli.main import main

sys.exit(main())
