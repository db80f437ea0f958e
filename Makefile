VERSION := 0.4.0
BUILD ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
# Debian's Python modules are installed for this interpreter, whichever comes first on PATH.
PYTHON ?= /usr/bin/python3
# The tests mostly wait, so several workers share a core.
TEST_WORKERS ?= $(shell echo $$(($$(nproc) < 4 ? 3 * $$(nproc) : 12)))
# The static analyzer's budget for each function. Its default, 225000, takes four times as long.
ANALYZER_NODES ?= 25000
JOBS := -j$(shell nproc) --no-print-directory
# Distributions install GCC 16 as gcc-16 when it is not their default compiler.
ifeq ($(origin CC),default)
CC = $(if $(shell command -v gcc-16),gcc-16,gcc)
endif

LIBRARIES := glib-2.0 libpcre2-8 libcjson libcurl libcrypto sqlite3 libmicrohttpd libxml-2.0 libsystemd
SOURCES := $(sort $(wildcard agent/*/*.c agent/*/*/*.c bridge/*.c))
SQLITE_SQL := $(wildcard agent/*/migrations/*.sql agent/*/schema.sql)
SQL := $(sort $(SQLITE_SQL) $(filter-out tsql/examples/%,$(wildcard tsql/*/*.sql)))
PAGES := $(sort $(wildcard agent/web/pages/*.* agent/web/pages/*/*.*))
EMBEDDED := $(SQL) $(PAGES) install/etlrelay.conf
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded.o
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
FUZZERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/fuzz/fuzz_*.c))
C_FILES := $(shell find agent bridge tests -name '*.[ch]')

# A file in one of these folders is all that it takes to add a channel, a provider or a command.
each = $(foreach file,$(sort $(wildcard $1/*.c)),EACH($(basename $(notdir $(file)))))
PLUGINS := -D'CHANNEL_TYPES=$(call each,agent/channels/types)' \
	-D'SUMMARY_PROVIDERS=$(call each,agent/summary/providers)' \
	-D'CLI_COMMANDS=$(call each,agent/cli/commands)'

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat-security \
	-Wno-missing-field-initializers $(WERROR)
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES) 2>/dev/null))
COMPILE := -std=gnu23 -D_GNU_SOURCE -I. -DETLRELAY_VERSION='"$(VERSION)"' $(PLUGINS) \
	$(LIBRARY_CFLAGS) $(WARNINGS)
LDLIBS := $(shell pkg-config --libs $(LIBRARIES) 2>/dev/null) -lsybdb -lm -pthread
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

.PHONY: all install uninstall deb demo test unit-tests bench lint tidy format fuzz fuzzers clean
.PHONY: torture torture-asan torture-tsan $(UNIT_TESTS:=.run)
.DELETE_ON_ERROR:

all: $(BUILD)/etlrelay

$(BUILD)/etlrelay: $(OBJECTS)
	@echo "LD $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LDLIBS)

$(BUILD)/%.o: %.c | $(BUILD)/toolchain-checked
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(COMPILE) $(CPPFLAGS) $(CFLAGS) -MMD -c -o $@ $<

$(BUILD)/agent/channels/channel.o: agent/channels/types
$(BUILD)/agent/summary/model.o: agent/summary/providers
$(BUILD)/agent/cli/usage.o: agent/cli/commands
$(patsubst %.c,$(BUILD)/%.o,$(shell grep -l ETLRELAY_VERSION $(SOURCES))): Makefile

# The directories are prerequisites so that adding or removing a file regenerates the table.
$(BUILD)/embedded.o: $(EMBEDDED) $(sort $(dir $(EMBEDDED))) install/embed.sh | $(BUILD)/toolchain-checked
	@echo "CC $(BUILD)/embedded.c"
	@install/embed.sh $(EMBEDDED) >$(BUILD)/embedded.c
	@$(CC) -std=gnu23 -I. --embed-dir=. -c -o $@ $(BUILD)/embedded.c

$(BUILD)/toolchain-checked:
	@install/check_compiler.sh $(CC)
	@pkg-config --exists $(LIBRARIES) 2>/dev/null || \
		{ echo "Libraries are missing. To install them, run: install/packages.sh build"; exit 1; }
	@mkdir -p $(@D) && touch $@

$(BUILD)/libetlrelay.a: $(filter-out $(BUILD)/agent/cli/%,$(OBJECTS))
	@rm -f $@ && $(AR) rcs $@ $^

$(UNIT_TESTS): %: %.o $(BUILD)/libetlrelay.a
	@$(CC) $(CFLAGS) -o $@ $^ $(LDLIBS) -lcmocka

$(FUZZERS): %: %.o $(BUILD)/libetlrelay.a
	@$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ $(LDLIBS)

install: $(BUILD)/etlrelay
	@install/files.sh add "$(DESTDIR)" "$(PREFIX)" $<

uninstall:
	@install/files.sh remove "$(DESTDIR)" "$(PREFIX)"

deb:
	@install/packages.sh build deb
	@install/debian/build.sh $(VERSION) $(BUILD)

demo:
	@install/packages.sh build
	@$(MAKE) $(JOBS) -s all >/dev/null
	@install/demo/play.sh $(BUILD)/etlrelay
	@install/demo/dashboard.sh $(BUILD)/etlrelay $(BUILD)/demo

# The whole suite runs on a build with ASan and UBSan.
test:
	@install/packages.sh build test deb
	@$(MAKE) $(JOBS) --output-sync BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' all unit-tests
	ETLRELAY=$(BUILD)/sanitized/etlrelay $(PYTHON) -m pytest -n $(TEST_WORKERS) $(PYTEST_ARGS)

unit-tests: $(UNIT_TESTS:=.run)

$(UNIT_TESTS:=.run): %.run: %
	@G_SLICE=always-malloc $<

$(BUILD)/tests/bench/receiver: %: %.o
	@$(CC) $(CFLAGS) -o $@ $^

bench:
	@install/packages.sh build test bench
	@$(MAKE) $(JOBS) all $(BUILD)/tests/bench/receiver $(BUILD)/tests/unit/test_drift_year
	ETLRELAY=$(BUILD)/etlrelay PYTHONPATH=tests $(PYTHON) -m bench $(BENCH_ARGS)

torture:
	@install/packages.sh build test
	@$(MAKE) $(JOBS) all
	ETLRELAY=$(BUILD)/etlrelay PYTHONPATH=tests $(PYTHON) -m torture $(TORTURE_ARGS)

torture-asan torture-tsan: TORTURE_ARGS ?= soak database disk
torture-asan:
	@$(MAKE) torture BUILD=$(BUILD)/sanitized CFLAGS='$(SANITIZE)' TORTURE_ARGS='$(TORTURE_ARGS)'

# See tests/torture/glib_locks.c, which names the functions to wrap.
torture-tsan:
	@$(MAKE) torture BUILD=$(BUILD)/tsan CFLAGS='-O1 -g -fsanitize=thread' \
		TORTURE_ARGS='$(TORTURE_ARGS)' SHOW_LOCKS=yes

ifdef SHOW_LOCKS
$(BUILD)/etlrelay: $(BUILD)/tests/torture/glib_locks.o
LDLIBS := $(LDLIBS:-lglib-2.0=-l:libglib-2.0.a) \
	$(shell awk -F', ' '/^WRAP/ { print "-Wl,--wrap=" $$2 }' tests/torture/glib_locks.c)
endif

fuzz:
	@install/packages.sh build fuzz
	@$(MAKE) $(JOBS) BUILD=$(BUILD)/fuzz CC=clang-22 CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' fuzzers

fuzzers: $(FUZZERS)
	@for fuzzer in $^; do \
		$$fuzzer -max_total_time=60 -artifact_prefix=$(BUILD)/ || exit 1; done

lint:
	@install/packages.sh build test lint
	clang-format-22 --dry-run --Werror $(C_FILES)
	sqlfluff lint --processes $(shell nproc) tsql $(SQLITE_SQL)
	@$(MAKE) $(JOBS) tidy
	npm ci --no-audit --no-fund --ignore-scripts
	npm run --silent lint
	$(PYTHON) -m flake8 tests
	shellcheck .ci/run install/*.sh install/*/*.sh install/debian/post*

tidy: $(addprefix tidy-,$(filter %.c,$(C_FILES)))

$(addprefix tidy-,$(filter %.c,$(C_FILES))): tidy-%:
	@clang-tidy-22 --quiet $* -- $(COMPILE) -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=$(ANALYZER_NODES)

format:
	clang-format-22 -i $(C_FILES)

clean:
	rm -rf $(BUILD)

# A header that has moved since the last build is no reason to stop.
%.h: ;

-include $(OBJECTS:.o=.d) $(UNIT_TESTS:=.d)
