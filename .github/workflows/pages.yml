name: Publish

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages
  cancel-in-progress: true

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
          cache: pip
          cache-dependency-path: constraints.txt
      - name: Keep the real data between runs
        uses: actions/cache@v6
        with:
          path: ~/.cache/tdtutor
          key: data-${{ hashFiles('src/tdtutor/files/registry.txt', 'book/**/*.md') }}
          restore-keys: data-
      - run: make book
        env:
          TDTUTOR_REQUIRE_DATA: "1" # fail, and do not publish simulated stand-ins
      - uses: actions/upload-pages-artifact@v5
        with:
          path: book/_build/html

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
