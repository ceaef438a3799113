// SPDX-License-Identifier: GPL-2.0-or-later
// Small helpers. Users' text reaches the page only through textContent and fillText.
/* exported byId, element, clamp, number, plural, percent, duration, hash, theme, Surface, onKeys */

const FONT = '12px system-ui, sans-serif';

const byId = id => document.getElementById(id);

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className)
    made.className = className;
  made.append(...children);
  return made;
}

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const number = value => Math.round(Math.max(value, 0)).toLocaleString('en-US');
const plural = (count, one, many = one + 's') => `${number(count)} ${Math.round(count) === 1 ? one : many}`;
const percent = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;

function duration(microseconds) {
  if (microseconds < 1000)
    return `${Math.round(microseconds)} µs`;
  if (microseconds < 1e6)
    return `${Number((microseconds / 1e3).toPrecision(3))} ms`;
  return `${Number((microseconds / 1e6).toFixed(2))} s`;
}

// From 0 to 1.
function hash(text) {
  let sum = 2166136261;
  for (let i = 0; i < text.length; i++)
    sum = Math.imul(sum ^ text.charCodeAt(i), 16777619);
  return (sum >>> 0) % 1009 / 1009;
}

// The style sheet's colours, for drawing on a canvas.
const theme = {
  set(name) {
    document.documentElement.dataset.theme = this.name = name;
    const style = getComputedStyle(document.documentElement);
    for (const key of ['pane', 'line', 'text', 'faint', 'accent', 'failed', 'match', 'fill', 'vivid'])
      this[key] = style.getPropertyValue('--' + key).trim();
  },

  shade(hue, saturation, lighter = 0) {
    return `hsl(${hue} ${saturation * this.vivid}% ${Number(this.fill) + lighter}%)`;
  },

  // Places get cool hues, far apart for neighbours; the warm ones are for functions.
  ofPlace(place, lighter = 0) {
    return place.index ? this.shade(95 + place.index * 0.618 % 1 * 195, 62, lighter)
      : this.shade(220, 16, lighter);
  },
};

// Calls the function for a pressed key, and keeps the key from the browser.
function onKeys(target, actions) {
  target.addEventListener('keydown', event => {
    if (event.ctrlKey || event.metaKey || event.altKey || !actions[event.key])
      return;
    if (actions[event.key](event) !== false) {
      event.preventDefault();
      event.stopPropagation();
    }
  });
}

// A canvas as large as its scrolling box, which stands for content of any height.
class Surface {
  constructor(box, draw) {
    this.box = box;
    this.canvas = box.querySelector('canvas');
    this.pen = this.canvas.getContext('2d');
    box.addEventListener('scroll', draw);
    new ResizeObserver(draw).observe(box);
  }

  get width() {
    return this.box.clientWidth;
  }

  // Clears it. Afterwards `top` and `height` tell which part of the content shows.
  begin(contentHeight) {
    const scale = devicePixelRatio;
    this.height = this.box.clientHeight;
    this.canvas.style.width = this.width + 'px';
    this.canvas.style.height = this.height + 'px';
    this.canvas.parentNode.style.height = Math.max(contentHeight, this.height) + 'px';
    this.top = this.box.scrollTop;
    this.canvas.width = Math.round(this.width * scale);
    this.canvas.height = Math.round(this.height * scale);
    this.pen.scale(scale, scale);
    this.pen.font = FONT;
    this.pen.textBaseline = 'middle';
  }

  point(event) {
    const frame = this.canvas.getBoundingClientRect();
    return { x: event.clientX - frame.left, y: event.clientY - frame.top };
  }

  fill(colour, x, y, width, height) {
    this.pen.fillStyle = colour;
    this.pen.fillRect(x, y, width, height);
  }

  outline(colour, x, y, width, height) {
    this.pen.strokeStyle = colour;
    this.pen.lineWidth = 1.5;
    this.pen.strokeRect(x + 0.75, y + 0.75, Math.max(width - 1.5, 0.5), height - 1.5);
  }

  diamond(colour, x, y, radius) {
    this.pen.fillStyle = colour;
    this.pen.beginPath();
    for (const [right, down] of [[-1, 0], [0, -1], [1, 0], [0, 1]])
      this.pen.lineTo(x + right * radius, y + down * radius);
    this.pen.fill();
  }

  widthOf(text) {
    this.pen.font = FONT;
    return this.pen.measureText(text).width;
  }

  // Writes as much of the text as fits, centred on y.
  text(colour, text, x, y, room) {
    if (room < 16)
      return;
    let kept = text.slice(0, room / 3);
    let shown = kept.length < text.length ? kept + '…' : text;
    for (let width; kept && (width = this.pen.measureText(shown).width) > room;) {
      kept = kept.slice(0, Math.min(kept.length - 1, kept.length * room / width));
      shown = kept + '…';
    }
    this.pen.fillStyle = colour;
    this.pen.fillText(kept ? shown : '', x, y + 0.5);
  }
}
