"""`python -m service` is the `actrec` command."""

from service.cli import main

if __name__ == "__main__":
    main()
