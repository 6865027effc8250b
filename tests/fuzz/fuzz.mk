# Read after the build's Makefile by `make fuzz`. All that it makes is under fuzz/.

FUZZ_CFLAGS = -O1 -gline-tables-only -fno-omit-frame-pointer -fno-sanitize-recover=all \
	-fsanitize=fuzzer,address,undefined,float-cast-overflow
# The readers are instrumented. Whatever else they call comes from the ordinary library.
fuzz_patterns = $(addprefix src/,base/% expr/% spec/% mesh/% results/% analysis/% measure/% \
	import/% compat/xla/%)
fuzz_objects = $(patsubst %.c,fuzz/%.o,$(filter $(fuzz_patterns),$(filter %.c,$(libkbench_a_SOURCES))))

.PRECIOUS: fuzz/%.o fuzz/%.fuzzer
-include $(fuzz_objects:.o=.d) $(FUZZ_TARGETS:%=fuzz/tests/fuzz/%.d)

fuzz/%.o: %.c
	@mkdir -p $(@D)
	$(AM_V_CC)$(FUZZ_CC) -I. $(AM_CPPFLAGS) $(AM_CFLAGS) $(FUZZ_CFLAGS) -MMD -MP -c -o $@ $<

fuzz/readers.a: $(fuzz_objects)
	$(AM_V_AR)rm -f $@ && $(AR) qcs $@ $^

fuzz/%.fuzzer: fuzz/tests/fuzz/%.o fuzz/readers.a libkbench.a
	$(AM_V_CCLD)$(FUZZ_CC) $(FUZZ_CFLAGS) -o $@ $^ $(filter-out libkbench.a,$(CORE_LIBS))

# setarch: the sanitizers cannot lay out their memory under the randomization of newer kernels.
# The timeout is long, since using up the steps of an expression is slow under instrumentation.
fuzz-%: fuzz/%.fuzzer
	@mkdir -p fuzz/$*/corpus
	@cd fuzz/$* && G_SLICE=always-malloc G_DEBUG=fatal-warnings UBSAN_OPTIONS=print_stacktrace=1 \
		$$(setarch -R true && echo setarch -R) ../$*.fuzzer -max_total_time=$(FUZZ_SECONDS) \
		-timeout=120 -max_len=2048 $(FUZZ_FLAGS) corpus '$(abs_srcdir)/tests/fuzz/inputs/$*' 2>log; \
		status=$$?; echo "fuzz/$*/log: $$(tail -n 1 log)"; exit $$status
