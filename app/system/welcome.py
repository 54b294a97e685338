"""Run by the package's installer: says where the dashboard is and how to sign in."""

from lanwarden.config import load_config
from lanwarden.errors import UserError
from lanwarden.system.discovery import discover
from lanwarden.web.credentials import ensure_password


def main() -> None:
    try:
        config = load_config()
        url = discover(config).dashboard(config.listen)[0].url
        password = ensure_password(config.state_dir)
    except UserError as error:
        print(f"Lanwarden is installed but cannot start yet. {error}")
        return
    print(f"Lanwarden's dashboard: {url}")
    print(f"Sign in with the password {password}" if password else "Sign in with the same password as before.")
    print("`lanwarden password` makes a new one, and `lanwarden doctor` checks that all works.")


if __name__ == "__main__":
    main()
