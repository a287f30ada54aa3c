WORD = "imported by name"
