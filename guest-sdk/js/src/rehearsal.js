/** The name of a tool and a hook that only the build calls. No manifest can list it. */
export const REHEARSAL = "(rehearsal)";
