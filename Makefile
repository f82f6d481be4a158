# Every target that needs Nim finds or installs it through .ci/toolchain.
# NIM_BIN=DIR picks the toolchain in DIR instead.
WITH_NIM = bin="$${NIM_BIN:-$$(.ci/toolchain nim)}" && export PATH="$$bin:$$PATH" &&
SERVER = $(CURDIR)/target/release/nimlangserver

.PHONY: build install demo test test-neovim lint check-cross bench soak

build:
	cargo build --release --locked

install:
	cargo install --locked --path .

demo: build
	@$(WITH_NIM) cd testdata/projects/shop && \
	show() { printf '\n$$ nimlangserver %s\n' "$$*"; "$(SERVER)" "$$@"; } && \
	show definition src/till.nim:10:20 && \
	show hover src/till.nim:10:7 && \
	cd ../typo && { show check; [ $$? -eq 1 ]; }

test:
	$(WITH_NIM) cargo test --locked $(ARGS)

# Building a test builds the server as the tests have it, with nothing compiled a second time.
test-neovim:
	cargo build --locked --test lsp
	$(WITH_NIM) nvim="$$(.ci/toolchain nvim)/nvim" && PATH="$(CURDIR)/target/debug:$$PATH" \
	"$$nvim" --clean --headless -n -i NONE -l tests/editors/neovim.lua testdata/projects/shop/src/till.nim

lint:
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	"$$(.ci/toolchain shellcheck)/shellcheck" $$(grep -ls '^#!.*sh$$' .ci/*)
	"$$(.ci/toolchain luacheck)/luacheck" --quiet --globals vim -- tests/editors

check-cross:
	bin="$$(.ci/toolchain cross)" && PATH="$$bin:$$PATH" RUSTFLAGS=-Dwarnings cargo check --locked \
	--target-dir target/cross --target x86_64-pc-windows-msvc --target aarch64-apple-darwin

# For example: make bench ARGS="--project ../chronos /usr/bin/nimlsp"
bench:
	$(WITH_NIM) cargo bench --locked --bench session -- $(ARGS)
	$(if $(ARGS),,$(WITH_NIM) cargo bench --locked --bench syntax)

# Half an hour. For example: make soak ARGS="--minutes 2 --clients 4"
soak:
	$(WITH_NIM) cargo bench --locked --bench soak -- $(ARGS)
