'use strict';
'require view';
'require uci';

// Option listen is PORT, ADDRESS or ADDRESS:PORT. Without one address, the dashboard is on LuCI's own host.
function dashboardUrl(listen) {
	const [, address, port] = /^(?:(\[.+\]|[^:]*):)?(\d+)$/.exec(listen) || [null, listen, 8420];
	const host = [undefined, '', '0.0.0.0', '::', '[::]'].includes(address) ? location.hostname : address;
	return `http://${/^[^[].*:/.test(host) ? `[${host}]` : host}:${port}/`;
}

return view.extend({
	load: () => uci.load('lanwarden'),

	render() {
		const url = dashboardUrl(uci.get_first('lanwarden', 'lanwarden', 'listen') || '');
		return E('div', {}, [
			E('h2', {}, ['Lanwarden']),
			E('p', {}, [_('The dashboard has its own password. To get a new one, run "lanwarden password" over SSH.')]),
			E('a', { class: 'btn cbi-button-action', href: url, target: '_blank', rel: 'noreferrer' }, [_('Open the dashboard')]),
		]);
	},

	handleSave: null,
	handleSaveApply: null,
	handleReset: null,
});
