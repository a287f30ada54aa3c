# Each target does its own set-up. All need Rust; `test-peers`, `bench` and `lint` also need Node
# and Python. `test-peers` needs Linux, and Node 24 or micromamba.
#
#   PLUGPEN=PATH     demo, test-peers, bench: use this binary instead of building one
#   SECTIONS='...'   bench: any of `echo`, `files`, `files-all-cores`, `http`, `serve-http`, `command`, `hook`,
#                    `proxy`, `library`, `install`, `review`, `history`, `history-wasm`, `im`,
#                    `languages`, `dev`, `managers`, `terminal`, `extract` and `media`; all by default
#   OTHER='...'      bench: the command line of another MCP server with an echo tool
#   OTHER_TOOL=NAME, OTHER_ARGUMENT=NAME   that tool and its argument; `echo` and `text` by default
#   MESSAGES=N       bench: the length of the `im` section's stream; 100000 by default
#   WRAP='...'       bench: run `plugpen serve` under this command, such as `perf record -g`

.PHONY: demo test test-peers bench lint tools advisories wasm-target debug-binary release-binary

DEBUG_BINARY := $(abspath $(or $(PLUGPEN),target/debug/plugpen))
RELEASE_BINARY := $(abspath $(or $(PLUGPEN),target/release/plugpen))
NODE_TOOLS := target/node/installed
AGENTS := target/agents/installed
PYTHON_TOOLS := target/python/installed
CARGO_AUDIT_VERSION := 0.22.2

# The recipes look for what they built here, whatever the user's Cargo configuration says.
export CARGO_TARGET_DIR := $(CURDIR)/target
GUEST_CARGO := CARGO_TARGET_DIR='$(CURDIR)/target/guests' cargo

demo: wasm-target debug-binary
	scripts/demo/run '$(DEBUG_BINARY)'

# Always `--workspace`: one package alone gets other features, and so a second build of Wasmtime.
test: wasm-target
	command -v node >/dev/null || PATH="$$(scripts/node-24):$$PATH"; cargo test --workspace --locked
	$(GUEST_CARGO) test --workspace --locked --manifest-path guest-sdk/rust/Cargo.toml
	$(GUEST_CARGO) test --workspace --locked --manifest-path plugins-examples/Cargo.toml
	tests/packaging/run

test-peers: wasm-target debug-binary tools
	tests/peers/run '$(DEBUG_BINARY)'
	tests/peers/agents/run '$(DEBUG_BINARY)'
	DOCKER_REGISTRY="$$(scripts/debian-program docker-registry)" \
	  ESPEAK_NG="$$(scripts/debian-program espeak-ng ESPEAK_DATA_PATH)" KOSONG_PYTHON="$$(scripts/python-tools)" \
	  TMUX_PROGRAM="$$(scripts/debian-program tmux)" \
	  cargo test --workspace --locked --test e2e peer_ -- --ignored

# The shell reads these options from the environment, so that quotes inside them survive.
bench: wasm-target release-binary $(NODE_TOOLS)
	$(GUEST_CARGO) bench --locked --manifest-path tests/bench/Cargo.toml --bench compare -- \
	  --plugpen '$(RELEASE_BINARY)' $(SECTIONS) \
	  $(if $(WRAP),--wrap "$$WRAP") \
	  $(if $(MESSAGES),--messages "$$MESSAGES") \
	  $(if $(OTHER),--other "$$OTHER") \
	  $(if $(OTHER_TOOL),--other-tool "$$OTHER_TOOL") \
	  $(if $(OTHER_ARGUMENT),--other-argument "$$OTHER_ARGUMENT")

lint: wasm-target $(NODE_TOOLS) $(PYTHON_TOOLS)
	scripts/lint-rust
	target/python/bin/ruff check
	target/python/bin/ruff format --check
	target/python/bin/mypy
	target/node/node_modules/.bin/oxlint --deny-warnings
	target/node/node_modules/.bin/tsc

# Apart from `lint`, since it downloads the RustSec database on every run.
advisories:
	cargo install --locked --root target/audit --target-dir target/audit/build \
	  cargo-audit@$(CARGO_AUDIT_VERSION)
	git ls-files '*Cargo.lock' | xargs -n 1 target/audit/bin/cargo-audit audit --file

tools: $(NODE_TOOLS) $(PYTHON_TOOLS) $(AGENTS)

wasm-target:
	@scripts/ensure-wasm-target

debug-binary:
	$(if $(PLUGPEN),,cargo build --workspace --locked)

release-binary:
	$(if $(PLUGPEN),,cargo build --workspace --locked --release --features plugpen/bench)

# Node and tsc look for packages only above the importing file, hence the links.
$(NODE_TOOLS): package.json package-lock.json
	rm -rf target/node node_modules
	mkdir -p target/node node_modules
	cp $^ target/node
	cd target/node && npm ci --ignore-scripts --no-audit --no-fund
	cd node_modules && ln -s ../target/node/node_modules/* .
	touch $@

$(AGENTS): tests/peers/agents/package.json tests/peers/agents/package-lock.json
	mkdir -p target/agents
	cp $^ target/agents
	PATH="$$(scripts/node-24):$$PATH" && cd target/agents && npm ci --ignore-scripts --no-audit --no-fund
	touch $@

$(PYTHON_TOOLS): scripts/requirements.txt
	python3 -m venv --clear target/python
	target/python/bin/pip install --quiet --requirement $<
	touch $@
