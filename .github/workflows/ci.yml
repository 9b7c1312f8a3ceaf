name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
    inputs:
      publish:
        description: Publish the site to GitHub Pages
        type: boolean
        default: false

permissions:
  contents: read

jobs:
  everything:
    runs-on: ubuntu-latest
    # Debian, for its Chromium. Bubblewrap needs a container that may make namespaces.
    container:
      image: python:3.15-bookworm
      options: --privileged
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: bash .ci/run
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  publish:
    # Run by hand with "publish" ticked, or on every push once the repository has the
    # variable PUBLISH set to true. Pages must be set to deploy from GitHub Actions.
    if: github.ref == 'refs/heads/main' && (inputs.publish || vars.PUBLISH == 'true')
    needs: everything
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
