// Each state has its own outline and mark, so none is told by colour alone.
/** @import {Health, LinkState, Row} from './types.js' */
import { svg } from './dom.js';

const circle = 'M-10 0a10 10 0 1 0 20 0a10 10 0 1 0-20 0z';

/** Worst first. Outlines are drawn within a radius of about 10.
 * @type {Record<Health, {label: string, outline: string, mark: string}>} */
export const healths = {
  inactive: { label: 'Inactive', outline: 'M-9-9h18v18h-18z', mark: 'M-4-4l8 8M4-4l-8 8' },
  suspect: { label: 'Suspect', outline: 'M0-11.5L11.5 8.5h-23z', mark: 'M0-3.5v4.5M0 4.8v.1' },
  degraded: { label: 'Degraded', outline: 'M0-12L12 0 0 12-12 0z', mark: 'M-5 1q2.5-5 5-1t5-1' },
  unproven: { label: 'Unproven', outline: circle, mark: 'M-4.5 0h.1M0 0h.1M4.5 0h.1' },
  held: { label: 'Held', outline: 'M-5.5-9.5h11L11 0 5.5 9.5h-11L-11 0z', mark: 'M-2.5-4v8M2.5-4v8' },
  ready: { label: 'Ready', outline: circle, mark: 'M-4.5.5l3 3 6-6.5' },
};

/** Drawn in this order, so that the worst lie on top.
 * @type {Record<LinkState, string>} */
export const linkStates = {
  works: 'Answers',
  unknown: 'No vote',
  lossy: 'Lossy',
  relayed: 'By relay only',
  'small-only': 'Small packets only',
  silent: 'No answer',
};

/** @param {Health} health */
export const shape = (health) =>
  svg('g', { class: `shape ${health}` },
    svg('path', { class: 'outline', d: healths[health].outline }),
    svg('path', { class: 'mark', d: healths[health].mark }));

/** @param {Health} health */
export const icon = (health) =>
  svg('svg', { class: 'icon', viewBox: '-13 -13 26 26', role: 'img', 'aria-label': healths[health].label }, shape(health));

/** @type {(state: LinkState, discounted?: boolean) => SVGElement} */
export const sample = (state, discounted) =>
  svg('svg', { class: 'sample', viewBox: '0 0 34 10', 'aria-hidden': 'true' },
    svg('g', { class: `link ${state}${discounted ? ' discounted' : ''}` },
      svg('path', { class: 'line', d: 'M1 5H27' }),
      svg('path', { class: 'head', d: 'M33 5l-7-3.5v7z' })));

/** What is amiss with a peer in a word or two, or nothing.
 * @param {Row} peer */
export function trouble(peer) {
  if (peer.health === 'held') return 'Held out of service';
  if (peer.reason !== 'Proven' && peer.reason !== 'Solo') return peer.reason ?? 'Not evaluated';
  return peer.linkFault ?? (peer.backendFault ? `Backend ${peer.backend}` : '');
}
