# Reads ruleset.nft, then one "SET VALUE [SECONDS]" a line, and prints an nft script or else what is wrong.
# Each value is checked against the type that ruleset.nft gives its set.
# Variables: method, table, families, and own (the router's addresses and MACs).

function refuse(problem) {
	print problem
	refused = 1
	exit 1
}

# No leading zeros, which nft would read as octal.
function is_number(word, most) {
	return word ~ /^(0|[1-9][0-9]*)$/ && word + 0 <= most
}

function is_ipv4(word,    bytes, i) {
	if (split(word, bytes, ".") != 4)
		return 0
	for (i = 1; i <= 4; i++)
		if (!is_number(bytes[i], 255))
			return 0
	return 1
}

function has_shape(word, shape) {
	return gsub(/[0-9a-f]/, "-", word) == length(shape) - gsub(/[:x]/, "&", shape) && word == shape
}

function fits(word, type) {
	if (type == "ipv4_addr") return is_ipv4(word)
	if (type == "ipv6_addr") return has_shape(word, "----:----:----:----:----:----:----:----")
	if (type == "ether_addr") return has_shape(word, "--:--:--:--:--:--")
	if (type == "inet_proto") return is_number(word, 255)
	if (type == "inet_service") return is_number(word, 65535)
	if (type == "ifname") return word ~ /^[-A-Za-z0-9._]+$/ && length(word) < 16
	return word ~ /^0x[0-9a-f]+$/ && length(word) == 34
}

function belongs_to_method(set) {
	if (!(set in types)) return 0
	if (method == "load" || method == "describe") return !timed[set]
	if (method == "unblock") return timed[set]
	return timed[set] && (method == "block") == (set ~ /^(address|prefix|mac)/)
}

# The router may be a flood's target, or the address that a spoofer claims.
function cuts_off_router(set, position, word) {
	return adding && set !~ /^(flood|port)/ && !(set == "claim" && position == 3) && word in routers
}

function print_table(family,    where, set) {
	where = family " " table
	if (method == "load")
		print "table " where "\ndelete table " where "\ntable " where " {\n" body[family] "}"
	for (set in types) {
		if (!index(families_of[set], family))
			continue
		if (method == "describe" && !timed[set])
			print "flush set " where " " set
		if (!(set in values))
			continue
		# Deleting what is absent fails, and older kernels keep the timeout of what is added again.
		print "add element " where " " set " {" values[set] " }"
		if (timed[set])
			print "delete element " where " " set " {" values[set] " }"
		if (adding)
			print "add element " where " " set " {" with_timeouts[set] " }"
	}
}

BEGIN {
	LONGEST = 366 * 86400
	adding = method == "block" || method == "limit"
	for (i = split(own, words, " "); i; i--) {
		if (words[i] ~ /^..:..:..:..:..:..$/ || words[i] !~ /:/) {
			routers[words[i]] = 1
		} else {
			routers[in_full(words[i])] = 1
			routers[prefix_of(words[i])] = 1
		}
	}
}

NR == FNR {
	if ($1 == "#:")
		part = $0
	if (part ~ /inet/)
		body["inet"] = body["inet"] $0 "\n"
	if (part ~ /bridge/)
		body["bridge"] = body["bridge"] $0 "\n"
	if ($1 == "set") {
		families_of[$2] = part
		timed[$2] = $0 ~ /timeout/
		types[$2] = $0
		sub(/^[^{]*[{] [a-z]+ /, "", types[$2])
		sub(/;.*/, "", types[$2])
	}
	next
}

NF && !seen[$0]++ {
	if (!belongs_to_method($1))
		refuse(method " does not take the set " $1)
	count = split(types[$1], words, " ")
	if (NF != 1 + count + adding || (adding && ($NF == 0 || !is_number($NF, LONGEST))))
		refuse("wrong value or seconds in " $0)
	value = ""
	for (i = 1; i <= count; i++) {
		word = $(i + 1)
		if (words[i] == "." ? word != "." : !fits(word, words[i]))
			refuse("wrong value in " $0)
		if (cuts_off_router($1, i, word))
			refuse(word " is this router's own")
		value = value " " (words[i] == "ifname" ? "\"" word "\"" : word)
	}
	values[$1] = values[$1] value ","
	with_timeouts[$1] = with_timeouts[$1] value " timeout " $NF "s,"
}

END {
	if (refused)
		exit 1
	for (i = split(families, words, " "); i; i--)
		print_table(words[i])
}
