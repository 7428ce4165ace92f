import "bootstrap/dist/css/bootstrap.css";
import { useState } from "react";
import { Button, Container, Modal, OverlayTrigger, Popover, Tooltip } from "react-bootstrap";
import { createRoot } from "react-dom/client";

function Settings() {
  const [isNew, setNew] = useState(true);
  const [isLeaving, setLeaving] = useState(false);
  const help = <Popover id="help"><Popover.Body>Each member takes one seat.</Popover.Body></Popover>;
  return (
    <Container className="py-4">
      <h1>Team settings</h1>
      {isNew ? (
        <Popover id="news" placement="bottom" className="position-relative mb-3">
          <Popover.Header>Guests are here</Popover.Header>
          <Popover.Body><Button onClick={() => setNew(false)}>Got it</Button></Popover.Body>
        </Popover>
      ) : <p>You are up to date.</p>}
      <Tooltip id="seats" placement="right" className="show position-relative d-inline-block me-3">3 seats left</Tooltip>
      <OverlayTrigger trigger="click" placement="bottom" overlay={help} rootClose><Button>About seats</Button></OverlayTrigger>{" "}
      <OverlayTrigger placement="bottom" overlay={<Tooltip id="warning">This cannot be undone</Tooltip>}>
        <Button variant="danger" onClick={() => setLeaving(true)}>Leave the team</Button>
      </OverlayTrigger>
      <Modal show={isLeaving} onHide={() => setLeaving(false)}>
        <Modal.Header closeButton><Modal.Title>Hand over your projects first</Modal.Title></Modal.Header>
      </Modal>
    </Container>
  );
}

createRoot(document.getElementById("app")).render(<Settings />);
