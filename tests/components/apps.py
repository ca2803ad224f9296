"""What the tests of components share."""

from tests.oracles.harness import tsconfig

CONFIG = tsconfig(
    module="preserve",
    moduleResolution="bundler",
    verbatimModuleSyntax=True,
    lib=["esnext", "dom"],
    types=[],
    paths={"@/*": ["./src/*"]},
)


def component(script, template="<p />", attributes=" setup"):
    return f"<script{attributes}>\n{script}\n</script>\n\n<template>\n  {template}\n</template>\n"


def typed(script, template="<p />", attributes=" setup"):
    return component(script, template, f'{attributes} lang="ts"')
