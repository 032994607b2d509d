# Tests every change. On main, also builds the standard book and publishes it.
# To publish, set the repository's Settings > Pages > Source to "GitHub Actions".
name: book

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: book-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      PIP_NO_CACHE_DIR: "1"
      PUBLISH: ${{ github.ref == 'refs/heads/main' }}
    steps:
      - name: Make room for PyTorch
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Keep public data and encoders between runs
        uses: actions/cache@v4
        with:
          path: |
            ~/.cache/pathbook
            ~/.cache/huggingface
          key: downloads-${{ hashFiles('data/manifest.yaml', 'data/*/files.csv') }}
          restore-keys: downloads-
      - name: Lint, build the quick book and test it
        run: bash .ci/run
      - name: Build the book
        if: env.PUBLISH == 'true'
        run: make book OPTIONS=--strict
      - name: Test the book that will be published
        if: env.PUBLISH == 'true'
        run: PATHBOOK_BOOK=book/_build/html .venv/bin/pytest tests/book/test_built_book.py
      - uses: actions/upload-pages-artifact@v3
        if: env.PUBLISH == 'true'
        with:
          path: book/_build/html

  deploy:
    if: github.ref == 'refs/heads/main'
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
