// The relay's servers, channels, queue and mutes.

import { get, linkTo } from '../api.js';
import { h } from '../dom.js';
import { count, moment, plural, relative, sentence } from '../format.js';
import { muteButton, unmuteButton } from '../parts/actions.js';
import { badge, card, heading, meta, table, tag, time } from '../parts/widgets.js';

const QUEUE_SHOWN = 50;

const troubles = part => part.troubles.map(({ trouble, since }) =>
  [h('p.cause', null, trouble), meta(`Since ${moment(since)}`)]);

function serverRow(server) {
  const isTroubled = server.troubles.length > 0;
  return h('li', null,
    h('div.grow', null, h('strong', null, server.name), server.troubles.map(({ part }) => tag(part)),
      isTroubled ? troubles(server) : meta(sentence(server.state))),
    badge(server.is_up ? 'working' : isTroubled ? 'down' : 'waiting'));
}

function stateOfChannel(channel) {
  if (!channel.is_up) return 'down';
  if (channel.parked) return 'parked';
  return channel.delivered || channel.delivered_at ? 'working' : 'not used yet';
}

const channelRow = channel => h('li', null,
  h('div.grow', null, h('strong', null, channel.name), tag(channel.type),
    meta(`${count(channel.delivered)} delivered`,
      channel.delivered_at && ['the latest ', time(channel.delivered_at, relative)],
      channel.pending && `${count(channel.pending)} pending`, channel.parked && `${count(channel.parked)} parked`),
    channel.is_up ? channel.last_error && h('p.cause', null, channel.last_error) : troubles(channel)),
  badge(stateOfChannel(channel)));

const QUEUE_COLUMNS = [
  ['State', 'fit', item => badge(item.state.replace('_', ' '))],
  ['Notice', 'main', item => [
    item.channel
      ? h('a.name.covers', { href: linkTo(`runs/${item.id}`) },
        item.package ? `${item.package}: ${item.kind}` : `About ${item.server}`)
      : h('strong', null, sentence(item.id)),
    item.last_error && h('p.note', null, item.last_error)]],
  ['Channel', 'wide.fit', item => item.channel],
  ['Time', 'wide.fit', item => time(item.at)],
  ['Attempts', 'wide.number', item => count(item.attempts)],
];

function queueCard(queue, status) {
  const total = status.pending + status.parked + status.set_aside;
  return card('Undelivered', null,
    queue.length ? table(QUEUE_COLUMNS, queue) : h('p.aside', null, 'Nothing is waiting, parked or set aside.'),
    (status.parked > 0 || total > queue.length) && h('footer', null,
      h('span', null, `${count(queue.length)} of ${count(total)}`),
      status.parked > 0 &&
        h('span', null, 'When the cause is fixed, ', h('code', null, 'etlrelay retry'), ' sends what is parked.')));
}

function mutesCard({ mutes, muted }) {
  const muteRow = mute => h('li', { 'data-key': `${mute.pattern} on ${mute.server}` },
    h('div.grow', null, h('strong', null, mute.pattern),
      meta(mute.server && `On ${mute.server}`, `Until ${moment(mute.until)}`, mute.reason)),
    unmuteButton(mute));
  // `muted` describes the mutes first, and then the open maintenance windows.
  const windows = muted.slice(mutes.length).map(reason => h('li', null, sentence(reason)));
  return card('Mutes and maintenance', muteButton(), muted.length
    ? h('ul.rows', null, mutes.map(muteRow), windows) : h('p.aside', null, 'Nothing is muted.'));
}

export async function healthView(place, status) {
  const queue = await get('queue', { limit: QUEUE_SHOWN });
  return {
    title: 'Health',
    content: [
      heading('Health', meta(`etlrelay ${status.version} on ${status.name}`, `${plural(status.runs, 'run')} stored`,
        h('a', { href: 'metrics' }, 'Metrics'))),
      h('div.halves', null,
        card('Servers', null, status.servers.length ? h('ul.rows', null, status.servers.map(serverRow))
          : h('p.aside', null, 'None is configured, so events come only from ', h('code', null, 'etlrelay emit'),
            '. Add a ', h('code', null, '[server]'), ' section to watch one.')),
        card('Channels', null, h('ul.rows', null, status.channels.map(channelRow)))),
      queueCard(queue, status), mutesCard(status)],
  };
}
