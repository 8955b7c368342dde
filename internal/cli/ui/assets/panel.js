// The parts of the page that are words.
/** @import {Event, Health, Link, LinkState, Row, Why} from './types.js' */
import { age, html, roundTrip } from './dom.js';
import { healths, icon, linkStates, sample, trouble } from './shapes.js';

const worstFirst = /** @type {Health[]} */ (Object.keys(healths));

/** @param {Row[]} peers */
export const tally = (peers) =>
  worstFirst.flatMap((health) => {
    const count = peers.filter((peer) => peer.health === health).length;
    return count ? [html('li', {}, icon(health), html('b', {}, String(count)), healths[health].label.toLowerCase())] : [];
  });

export const legend = () => [
  html('ul', {}, ...worstFirst.toReversed().map((health) => html('li', {}, icon(health), healths[health].label)),
    html('li', {}, 'Arrows run from a witness to its target.')),
  html('ul', {},
    ...Object.entries(linkStates).map(([state, label]) => html('li', {}, sample(/** @type {LinkState} */ (state)), label)),
    html('li', {}, sample('silent', true), 'Said by a suspect')),
];

/** @type {(peers: Row[], search: string) => HTMLElement[]} */
export function peerList(peers, search) {
  const most = 100;
  /** @param {Row} peer */
  const rank = (peer) => 2 * worstFirst.indexOf(peer.health) + (trouble(peer) ? 0 : 1);
  const found = peers
    .filter((p) => [p.name, p.state, p.health, trouble(p), p.capabilities].join(' ').toLowerCase().includes(search.trim().toLowerCase()))
    .sort((a, b) => rank(a) - rank(b));
  const items = found.slice(0, most).map((peer) =>
    html('li', {}, html('button', { type: 'button', 'data-peer': peer.name, class: `${peer.health}${trouble(peer) ? ' troubled' : ''}` },
      icon(peer.health), html('b', {}, peer.name),
      html('span', { class: 'note' }, trouble(peer) || (peer.capabilities ?? '')),
      html('span', { class: 'figure' }, roundTrip(peer.rttMicros)))));
  if (found.length > most) items.push(html('li', { class: 'empty' }, `${found.length - most} more. Search to find one.`));
  return items.length ? items : [html('li', { class: 'empty' }, 'No peer matches.')];
}

/** @type {(events: Event[], subject: (event: Event) => (Node|string)[]) => HTMLElement} */
const timeline = (events, subject) =>
  html('ol', { class: 'events' }, ...events.map((event) =>
    html('li', { class: event.warning ? 'warning' : '' },
      html('div', {}, ...subject(event), html('span', { class: 'reason' }, event.reason), html('span', { class: 'figure' }, `${age(event.ageSeconds)} ago`)),
      html('p', {}, event.message))));

/** @param {Event[]} events */
export const transitions = (events) =>
  events.length
    ? timeline(events, (event) => [html('button', { type: 'button', 'data-peer': event.object }, event.object)])
    : html('p', { class: 'empty' }, 'None that the cluster still remembers.');

/** @type {(links: Link[], far: 'observer'|'target') => HTMLElement[]} */
const evidence = (links, far) =>
  links.length === 0 ? [] : [html('table', {},
    html('tr', {}, ...[far === 'observer' ? 'From' : 'To', 'Result', 'RTT', 'Loss', 'Age'].map((text) => html('th', {}, text))),
    ...links.map((link) => html('tr', { class: link.discounted ? 'discounted' : '' },
      html('td', {}, html('button', { type: 'button', 'data-peer': link[far] }, link[far])),
      html('td', {}, html('div', {}, sample(link.state, link.discounted), link.evidence)),
      html('td', {}, roundTrip(link.rttMicros)),
      html('td', {}, link.lossPercent === undefined ? '' : `${link.lossPercent}%`),
      html('td', {}, age(link.ageSeconds)))))];

/** @param {string[]} texts */
const paragraphs = (texts) => texts.map((text) => html('p', {}, text));

/** @type {(title: string, body: HTMLElement[], kind?: string) => HTMLElement} */
const section = (title, body, kind = '') => html('section', body.length ? { class: kind } : { hidden: '' }, html('h3', {}, title), ...body);

/** @param {Why} why */
export const explanation = (why) => [
  html('h2', { class: why.health }, icon(why.health), html('span', {}, why.name)),
  html('div', {}, html('p', { class: 'headline' }, why.headline), ...paragraphs(why.verdict)),
  section('Likely cause', paragraphs(why.cause ? [why.cause.text] : []), 'cause'),
  section('What its witnesses see', evidence(why.inbound, 'observer')),
  section('What it sees', evidence(why.outbound, 'target')),
  section('Confidence', paragraphs(why.arithmetic)),
  section('Timing', paragraphs(why.timing)),
  section('Node', paragraphs(why.node)),
  section('Services', paragraphs(why.services), 'services'),
  section('Pods', paragraphs(why.pods)),
  section('Evicted or held back', why.evictions.length ? [timeline(why.evictions, (event) => [html('b', {}, event.object)])] : []),
  section('Backend', paragraphs(why.backendNotes)),
  section('History', why.history.length ? [timeline(why.history, () => [])] : []),
  section('Take care', paragraphs(why.warnings ?? [])),
];
