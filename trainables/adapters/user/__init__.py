"""The user's own models, named as `package.module:object`. `family` describes one without importing it."""
