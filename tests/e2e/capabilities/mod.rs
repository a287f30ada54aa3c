//! What a plugin can reach once it is allowed to: files, the network, secrets and storage.
