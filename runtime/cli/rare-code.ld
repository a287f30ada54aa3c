/* Moves code that a server seldom runs away from the code that it always does.
 *
 * The kernel maps a binary in large pieces, and link-time optimisation interleaves the two kinds,
 * so without this an idle server holds several MiB of compiler and TLS code that it never ran.
 * A pattern that is wrong or out of date costs memory, and nothing else.
 */
.text.rare : {
  /* Compiling components */
  *(.text.*cranelift_codegen* .text.*cranelift_assembler* .text.*cranelift_frontend*)
  *(.text.*internal_cranelift* .text.*regalloc2* .text.*pulley* .text.*gimli* .text.*rayon*)
  *(.text.*wasmparser* .text.*wasm_encoder* .text.*environ*fact* .text.*environ*translate*)
  /* The general schema validator */
  *(.text.*jsonschema* .text.*referencing* .text.*regex* .text.*aho_corasick*)
  /* The network and archives */
  *(.text.*aws_lc* .text.*rustls* .text.*webpki* .text.*reqwest* .text.*hyper* .text.*wasi_http*)
  *(.text.*plugpen_sources* .text.*3zip* .text.*3tar* .text.*flate2* .text.*toml* .text.*idna*)
  *(.text.*sockets*)
  /* Installing and building */
  *(.text.*manifest*kiki* .text.*manifest*declared* .text.*host*install* .text.*host*authoring*)
  *(.text.*plugpen_author* .text.*addr2line* .text.*6ignore* .text.*globset*)
  *(.text.*sandbox*plain* .text.*object*write* .text.*wasmtime*7compile*)
  /* Reviewing */
  *(.text.*plugpen_review* .text.*oxc_* .text.*3psl* .text.*similar* .text.*unicode_security*)
  /* Importing history */
  *(.text.*plugpen_history* .text.*rusqlite* .text.*jiter* .text.ZSTD* .text.HUF* .text.FSE*)
  *sqlite3.o(.text .text.*)
  /* Chats */
  *(.text.*plugpen_acp* .text.*agent_client_protocol* .text.*tungstenite* .text.*host*2im* .text.*host..im..*)
  /* HTTP servers and the managers */
  *(.text.*axum* .text.*4aide* .text.*schemars* .text.*matchit* .text.*streamable* .text.*host*manage*)
  *(.text.*server*4rest* .text.*server..rest..* .text.*server*4http* .text.*server*4page*)
  *(.text.*plugpen_manager* .text.*ratatui* .text.*crossterm* .text.*kasuari* .text.*6notify7inotify*)
  /* Messages for people who debug */
  *(.text.*core..fmt..Debug*)
}
