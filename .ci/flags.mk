# Read after the Makefile: prints the build's flags for a tool that runs in the source tree.
flags: $(BUILT_SOURCES)
	@echo $(DEFS) -I$(abs_builddir) $(subst -I$(srcdir),-I$(abs_srcdir),$(AM_CPPFLAGS)) \
		-I$(abs_srcdir)/include $(CMOCKA_CFLAGS) $(AM_CFLAGS)
