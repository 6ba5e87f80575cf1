"""The REST interface: routes that parse, call a use case and render."""
