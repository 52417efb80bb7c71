pytest_plugins = [
    "tests.support.services.fixtures",
    "tests.support.fixtures",
    "tests.support.commands",
    "tests.support.selection",
    "tests.support.speed",
    "tests.support.transactions",
]
