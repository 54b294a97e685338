# Sensors write IPv6 addresses in full, so that equal addresses are equal strings.

function in_full(address,    halves, left, right, lefts, rights, i, group, full) {
	if (address !~ /:/)
		return address
	split(address, halves, "::")
	lefts = split(halves[1], left, ":")
	rights = split(halves[2], right, ":")
	for (i = 1; i <= 8; i++) {
		group = "0000" (i <= lefts ? left[i] : i > 8 - rights ? right[i - 8 + rights] : "")
		full = full (i > 1 ? ":" : "") substr(group, length(group) - 3)
	}
	return full
}

function prefix_of(address) {
	return substr(in_full(address), 1, 20) "0000:0000:0000:0000"
}
