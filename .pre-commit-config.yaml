# The tools come from the active environment, so they have the versions that `make lint` and CI use.
repos:
  - repo: local
    hooks:
      - id: ruff-check
        name: ruff check
        entry: ruff check --fix --force-exclude
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: ruff format --force-exclude
        language: system
        types_or: [python, markdown]
      - id: mypy
        name: mypy
        entry: mypy
        language: system
        files: ^skeljax/
        pass_filenames: false
      - id: lint-imports
        name: imports run one way
        entry: lint-imports --no-cache
        language: system
        files: ^(skeljax/|pyproject\.toml)
        pass_filenames: false
