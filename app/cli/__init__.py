"""The `tcab` command. `main` lists the subcommands, and each other module holds a few of them."""
