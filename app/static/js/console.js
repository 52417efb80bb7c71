import "./actions.js";
import "./lists.js";
import "./live.js";
import "./session.js";
