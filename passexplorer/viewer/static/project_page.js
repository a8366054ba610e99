// The entry point of a project's page, which is its own host. See ../project_page.py.

import { followColourScheme, unpackPageData } from "./page_setup.js";
import { ProjectOverview } from "./project_overview.js";
import { rowFinder } from "./project_rows.js";

/** @type {import("./protocol.js").ProjectPageData} */
const projectData = await unpackPageData();
const findRows = rowFinder(projectData);
const pageOverview = new ProjectOverview({
  find: async (queries) => queries.map(findRows),
  open: null,
});
followColourScheme();
document.body.append(pageOverview.element);
pageOverview.load(projectData.summary);
pageOverview.element.focus();
