# Reads `nft -nn list table` of both families, and prints [set, value, dropped packets] of each element
# that is in every table that has its set.

$1 == "set" {
	set = $2
	tables[set]++
}

/ counter packets / {
	sub(/.*elements = [{]/, "")
	for (i = split($0, items, ","); i; i--) {
		if (!match(items[i], /[0-9a-f:.]+( [.] [0-9a-f:.]+)*/))
			continue
		key = set "\",\"" substr(items[i], RSTART, RLENGTH)
		sub(/.* counter packets /, "", items[i])
		packets[key] += substr(items[i], 1, index(items[i], " ") - 1)
		found[key]++
		set_of[key] = set
	}
}

END {
	printf "{\"elements\":["
	for (key in found)
		if (found[key] == tables[set_of[key]])
			printf "%s[\"%s\",\"%.0f\"]", (printed++ ? "," : ""), key, packets[key]
	print "]}"
}
