BOARD ?= pac_a10

run: host squares.aocx
	./host

host: host.c
	$(CC) -Wall -Wextra -Werror $< $(shell aocl compile-config) $(shell aocl link-config) -o $@

squares.aocx: squares.cl
	aoc $< -board=$(BOARD) -report -o $@

.PHONY: run
