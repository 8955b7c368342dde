// What the server sends. The Go types of the same names are the source.

/** @typedef {'ready'|'unproven'|'held'|'degraded'|'suspect'|'inactive'} Health */
/** @typedef {'works'|'lossy'|'relayed'|'small-only'|'silent'|'unknown'} LinkState */

/**
 * @typedef {object} Row
 * @property {string} name
 * @property {Health} health
 * @property {string} action
 * @property {string} [state]
 * @property {string} [reason]
 * @property {string} [confidence]
 * @property {string} [witnesses]
 * @property {string} [linkFault]
 * @property {number} [rttMicros]
 * @property {string} [backend]
 * @property {boolean} [backendFault]
 * @property {string} [capabilities]
 * @property {boolean} [external]
 */

/** @typedef {{observer: string, target: string, state: LinkState, discounted?: boolean}} Edge */
/** @typedef {Edge & {evidence: string, rttMicros?: number, lossPercent?: number, ageSeconds?: number}} Link */
/** @typedef {{object: string, ageSeconds: number, warning?: boolean, reason: string, message: string}} Event */
/** @typedef {{server: string, peers: Row[], links: Edge[], transitions: Event[], warnings?: string[]}} Mesh */

/**
 * @typedef {object} Explanation
 * @property {string} headline
 * @property {string[]} verdict
 * @property {{kind: string, text: string}} [cause]
 * @property {Link[]} inbound
 * @property {Link[]} outbound
 * @property {string[]} arithmetic
 * @property {string[]} timing
 * @property {string[]} node
 * @property {string[]} pods
 * @property {string[]} services
 * @property {Event[]} evictions
 * @property {string[]} backendNotes
 * @property {Event[]} history
 * @property {string[]} [warnings]
 */
/** @typedef {Row & Explanation} Why */

export {};
