# Installing and packaging; part of the top Makefile.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share

# The loader finds a library in a system folder through a cache, which only root can refresh.
REFRESH_LOADER = if [ -z '$(DESTDIR)' ] && [ "$$(id -u)" = 0 ]; then ldconfig || true; fi

.PHONY: install uninstall deb dist pages

# These list the options of engine/options.c, or the functions. `make pages` brings them up to date.
OPTION_PAGES = docs/command-line.md docs/functions.md packaging/cql.1 packaging/cql.bash

$(BUILD)/option_pages: $(BUILD)/packaging/option_pages.o $(BUILD)/internal.a
	$(call say,link) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

pages: $(BUILD)/option_pages
	for page in $(OPTION_PAGES); do \
		$< $${page##*.} <$$page >$(BUILD)/page && cp $(BUILD)/page $$page || exit; done

install: all
	install -D -m 755 $(BUILD)/cql '$(DESTDIR)$(BINDIR)/cql'
	install -D -m 644 engine/cql.h '$(DESTDIR)$(INCLUDEDIR)/cql.h'
	install -D -m 644 -t '$(DESTDIR)$(LIBDIR)' $(BUILD)/libcql.a $(BUILD)/$(SONAME)
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libcql.so'
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@INCLUDEDIR@|$(INCLUDEDIR)|' \
		-e 's|@VERSION@|$(VERSION)|; s|@LIBS@|$(LIBS)|' packaging/cql.pc.in | \
		install -D -m 644 /dev/stdin '$(DESTDIR)$(LIBDIR)/pkgconfig/cql.pc'
	install -D -m 644 packaging/cql.1 '$(DESTDIR)$(DATADIR)/man/man1/cql.1'
	install -D -m 644 packaging/cql.bash '$(DESTDIR)$(DATADIR)/bash-completion/completions/cql'
	@$(REFRESH_LOADER)

uninstall:
	$(RM) '$(DESTDIR)$(BINDIR)/cql' '$(DESTDIR)$(INCLUDEDIR)/cql.h' \
		$(foreach f,libcql.a libcql.so $(SONAME) pkgconfig/cql.pc,'$(DESTDIR)$(LIBDIR)/$f') \
		$(foreach f,man/man1/cql.1 bash-completion/completions/cql,'$(DESTDIR)$(DATADIR)/$f')
	@$(REFRESH_LOADER)

deb: all
	@$(RM) -r $(BUILD)/deb
	@$(MAKE) -s install DESTDIR=$(BUILD)/deb/root PREFIX=/usr
	@packaging/deb.sh $(BUILD)/deb $(VERSION) $(BUILD)

# The committed sources.
dist:
	@mkdir -p $(BUILD)
	git archive --prefix=cql-$(VERSION)/ -o $(BUILD)/cql-$(VERSION).tar.gz HEAD
