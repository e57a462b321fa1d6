"""What the keys do. `keymap` lists them all, for the bindings, the help and the palette."""
