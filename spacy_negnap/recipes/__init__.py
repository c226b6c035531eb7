"""How the bundled models and the tables of the docs are made. Only `cli` imports this."""
