//! Which events a hook is for, whether it is a command or in a component.
