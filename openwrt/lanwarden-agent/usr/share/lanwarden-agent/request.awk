# Reads a request, a JSON object of plain strings on one line, and prints SENSOR/ELEMENTS or else what is wrong.
# The characters that it lets through mean nothing to the shell, and cannot end an nft statement.

function refuse(problem) {
	print problem
	exit 1
}

{ text = text $0 }

END {
	if (!sub(/^ *[{] */, "", text) || !sub(/ *[}] *$/, "", text))
		refuse("the request is no JSON object")
	while (text != "") {
		if (!match(text, /^"[a-z_]+" *: *"[-A-Za-z0-9 .:,_]*"/))
			refuse("arguments must be strings of letters, digits and . : , _ -")
		split(substr(text, 1, RLENGTH), pieces, "\"")
		text = substr(text, RLENGTH + 1)
		if (pieces[2] !~ /^(sensor|elements|ubus_rpc_session)$/ || pieces[2] in given)
			refuse("unknown or repeated argument " pieces[2])
		given[pieces[2]] = pieces[4]
		if (text != "" && !sub(/^ *, */, "", text))
			refuse("the request is no JSON object")
	}
	if (method != "network" && (given["sensor"] !~ /^[a-z0-9_]+$/ || length(given["sensor"]) > 32))
		refuse("sensor must be 1 to 32 small letters, digits and underscores")
	print given["sensor"] "/" given["elements"]
}
