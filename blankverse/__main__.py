from blankverse.cli import main

raise SystemExit(main())
