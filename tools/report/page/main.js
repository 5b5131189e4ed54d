document.body.append(document.getElementById('report').textContent);
