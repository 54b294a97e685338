"""`python -m lanwarden`."""

from lanwarden.cli import main

raise SystemExit(main())
