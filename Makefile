# Every target that needs Nim finds or installs it through .ci/toolchain.
# NIM_BIN=DIR picks the toolchain in DIR instead.
WITH_NIM = bin="$${NIM_BIN:-$$(.ci/toolchain nim)}" && export PATH="$$bin:$$PATH" &&
SERVER = $(CURDIR)/target/release/nimlangserver

.PHONY: build install demo test test-neovim lint bench soak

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
	$(WITH_NIM) cargo test --locked

test-neovim:
	cargo build --locked
	$(WITH_NIM) nvim="$$(.ci/toolchain nvim)/nvim" && PATH="$(CURDIR)/target/debug:$$PATH" \
	"$$nvim" --clean --headless -n -i NONE -l tests/editors/neovim.lua testdata/projects/shop/src/till.nim

lint:
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	"$$(.ci/toolchain shellcheck)/shellcheck" $$(grep -ls '^#!.*sh$$' .ci/*)
	"$$(.ci/toolchain luacheck)/luacheck" --quiet --globals vim -- tests/editors

# For example: make bench ARGS="--project ../chronos /usr/bin/nimlsp"
bench:
	$(WITH_NIM) cargo bench --locked --bench session -- $(ARGS)

# Half an hour. For example: make soak ARGS="--minutes 2 --clients 4"
soak:
	$(WITH_NIM) cargo bench --locked --bench soak -- $(ARGS)
