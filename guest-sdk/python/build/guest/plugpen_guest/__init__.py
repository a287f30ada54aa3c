"""What runs around a plugin inside its component."""
