// The folders that the host gives a plugin. The build uses this too.

export const PACKAGE = "/.plugpen/package";
export const STORAGE = "/.plugpen/storage";
