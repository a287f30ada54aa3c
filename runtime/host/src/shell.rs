//! Runs a trusted plugin's command to its end or its deadline.
